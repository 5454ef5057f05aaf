-- Usage: quotes PORT PERCENT. A warp server on loopback that runs until it is interrupted.
-- "quote", inside "request", does PERCENT percent of its usual work.
{-# LANGUAGE BangPatterns, OverloadedStrings #-}
import Control.Exception (evaluate)
import qualified Data.ByteString.Lazy.Char8 as L
import Debug.Trace (traceEventIO)
import Network.HTTP.Types (status200)
import Network.Wai (Application, requestHeaders, responseLBS)
import Network.Wai.Handler.Warp
import System.Environment (getArgs)

window :: String -> IO a -> IO a
window name act = traceEventIO ("START:" ++ name) *> act <* traceEventIO ("END:" ++ name)

{-# NOINLINE price #-}
price :: Int -> Int -> Int
price !x 0 = x
price !x k = price (x * 6364136223846793005 + k) (k - 1)

app :: Int -> Application
app percent request respond = window "request" $ do
  cost <- window "quote" (evaluate (price (length (requestHeaders request)) (500 * percent)))
  respond (responseLBS status200 [] (L.pack (show cost)))

main :: IO ()
main = do
  [port, percent] <- map read <$> getArgs
  runSettings (setHost "127.0.0.1" (setPort port defaultSettings)) (app percent)
