-- A producer, four workers and a shared total: the same work each run, scheduled differently.
import Control.Concurrent
import Control.Exception (evaluate)
import Control.Monad
import Data.List (sort)
import Debug.Trace (traceEventIO)

window :: String -> IO a -> IO a
window name act = traceEventIO ("START:" ++ name) *> act <* traceEventIO ("END:" ++ name)

main :: IO ()
main = do
  jobs <- newChan
  done <- newChan
  total <- newMVar (0 :: Int)
  replicateM_ 4 . forkIO . forever $ do
    numbers <- readChan jobs
    window "job" $ do
      best <- window "sort" (evaluate (sum (take 900 (sort numbers))))
      window "add" (modifyMVar_ total (evaluate . (+ best)))
    writeChan done ()
  forM_ [1 .. 300] $ \seed -> do
    let numbers = take 1000 (iterate (\x -> (x * 1103515245 + 12345) `mod` 65536) seed)
    _ <- window "produce" (evaluate (sum numbers))
    writeChan jobs numbers
    when (seed `mod` 10 == 0) (replicateM_ 10 (readChan done))
