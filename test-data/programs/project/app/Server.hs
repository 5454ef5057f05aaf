{-# LANGUAGE OverloadedStrings #-}

-- Prints the port that it listens on.
module Main (main) where

import Control.Monad (replicateM_)
import Evstats (exitOnSigterm)
import Evstats.Wai (windowPerRequest)
import Network.HTTP.Types (status200)
import Network.Wai
import Network.Wai.Handler.Warp (defaultSettings, openFreePort, runSettingsSocket)
import Shop (cells)
import System.IO (hFlush, stdout)

main :: IO ()
main = exitOnSigterm $ do
  (port, socket) <- openFreePort
  print port >> hFlush stdout
  runSettingsSocket defaultSettings socket (windowPerRequest route application)

route :: Request -> String
route request = if pathInfo request == ["stream"] then "stream" else "plain"

application :: Application
application request respond
  | route request == "stream" = respond . responseStream status200 [] $ \write flush ->
      replicateM_ 5 (cells 100000 >> write "chunk" >> flush)
  | otherwise = respond (responseLBS status200 [] "plain")
