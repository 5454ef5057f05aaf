-- Rounds of 100 windows, each followed by a pause: Bursts ROUNDS PAUSE_MS
import Control.Concurrent
import Control.Exception
import Control.Monad
import Data.List (foldl')
import Debug.Trace
import System.Environment

main :: IO ()
main = do
  [rounds, pause] <- map read <$> getArgs
  forM_ [1 .. rounds] $ \r -> do
    forM_ [1 .. 100 :: Int] $ \i -> do
      traceEventIO "START:work"
      _ <- evaluate (foldl' (+) 0 (map toInteger [1 .. 200 + i + r `mod` 7]))
      traceEventIO "END:work"
    threadDelay (pause * 1000)
