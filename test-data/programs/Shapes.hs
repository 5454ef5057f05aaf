-- Usage: shapes SHAPE COUNT. Logs of unusual shapes, for timing.
import Control.Concurrent
import Control.Exception (evaluate)
import Control.Monad
import Debug.Trace (traceEventIO)
import GHC.Conc (labelThread)
import System.Environment (getArgs)

window :: String -> IO a -> IO ()
window name act = traceEventIO ("START:" ++ name) >> act >> traceEventIO ("END:" ++ name)

main :: IO ()
main = do
  [shape, argument] <- getArgs
  let count = read argument :: Int
  case shape of
    "unclosed" -> replicateM_ count (traceEventIO "START:leak" >> window "step" (pure ()))
    "closed" -> replicateM_ count (window "outer" (window "step" (pure ())))
    "deep" -> replicateM_ (count `div` 10000) $
      foldr (\depth -> window ("level" ++ show (depth `mod` 50))) (pure ()) [1 .. 10000 :: Int]
    "ids" -> forM_ [1 .. count] $ \i -> do
      traceEventIO ("START " ++ show i ++ " request")
      when (i > 100) (traceEventIO ("STOP " ++ show (i - 100) ++ " request"))
    "labels" -> forM_ [1 .. count] $ \i -> do
      done <- newEmptyMVar
      _ <- forkIO $ do
        myThreadId >>= (`labelThread` ("client-" ++ show i))
        window "request" (pure ())
        putMVar done ()
      takeMVar done
    _ -> forM_ [1 .. count] $ \i -> window "churn" (evaluate (length (show [i .. i + 60])))
