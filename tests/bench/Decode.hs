-- | The speed baseline: ghc-events' incremental decoder, counting events and nothing more.
module Main (main) where

import qualified Data.ByteString.Lazy as Lazy
import GHC.RTS.Events.Incremental (readEvents, readHeader)
import System.Environment (getArgs)

main :: IO ()
main = do
  [path] <- getArgs
  (header, body) <- either fail pure . readHeader =<< Lazy.readFile path
  print (length (fst (readEvents header body)))
