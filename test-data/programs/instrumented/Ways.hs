-- Each way to mark a window, and programs that a window must leave as they are. What they print
-- must not depend on logging. The command line names the scenarios to run.
module Main (main) where

import Control.Concurrent
import Control.Exception
import Control.Monad
import Control.Monad.IO.Class (liftIO)
import Control.Monad.Trans.Except (ExceptT, runExceptT, throwE)
import Control.Monad.Trans.Reader (ReaderT, ask, runReaderT)
import Control.Monad.Trans.State.Strict (StateT, modify', runStateT)
import Control.Monad.Trans.Class (lift)
import Evstats (markEnd, markStart, newMarkers)
import Evstats.Monad
import GHC.Conc (atomically, catchSTM, par, pseq)
import System.IO.Unsafe (unsafeInterleaveIO, unsafePerformIO)
import System.Mem (getAllocationCounter, performGC)
import System.Posix.Process (getProcessID)
import System.Posix.Signals (sigTERM, signalProcess)
import Work

main :: IO ()
main =
  exitOnSigterm $
    runScenario
      [ ("io", calls (withWindow "io" . pure . cost)),
        ("pure", calls (pure . windowPure "pure" . cost)),
        ("strict", print (sum [windowPure "strict" (cost n) + n | n <- sizes])),
        ("either", print (mapM step sizes)),
        ("sparks", sparks),
        ("nf", calls (\n -> length <$> withWindowNF "nf" (pure [0, cost n]))),
        ("stack", calls (\n -> runReaderT (runStateT (runExceptT (inStack False)) 0) n)),
        ("thrown", calls (\n -> runReaderT (runStateT (runExceptT (inStack True)) 0) n)),
        ("markers", markers),
        ("resumed", resumed (toException ThreadKilled)),
        ("resumed-error", resumed (toException Overflow)),
        ("harried", harried),
        ("failed", failed),
        ("stm", stm),
        ("counter", counter),
        ("sigterm", sigterm)
      ]

-- Call number k makes 10,000 + 100 k cells.
sizes :: [Int]
sizes = [10000, 10100 .. 14900]

cost :: Int -> Int
cost count = unsafePerformIO (count <$ cells count)
{-# NOINLINE cost #-}

calls :: Show a => (Int -> IO a) -> IO ()
calls call = mapM_ (call >=> print) sizes

step :: Int -> Either String Int
step n = windowPure "either" (if cost n > 0 then Right n else Left "none")

sparks :: IO ()
sparks = print (foldr par () results `pseq` sum results)
  where
    results = map (windowPure "sparks" . cost) sizes

inStack :: Bool -> ExceptT String (StateT Int (ReaderT Int IO)) Int
inStack throws = withWindowM (if throws then "thrown" else "stack") $ do
  count <- lift (lift ask)
  lift (modify' (+ count))
  when throws (liftIO (cells count) >> throwE "no")
  pure (cost count)

markers :: IO ()
markers = do
  reused <- newMarkers "markers"
  calls (bracket_ (markStart reused) (markEnd reused) . cells)

-- A thread is interrupted in a shared value, twice, and then another finishes it.
resumed :: SomeException -> IO ()
resumed exception = do
  [reached, gate, done] <- replicateM 3 newEmptyMVar
  let pause = putMVar reached () >> takeMVar gate
      work = putStrLn "once" >> cells 10000 >> pause >> cells 20000 >> pause >> cells 30000
  inner <- unsafeInterleaveIO (withWindow "inner" ("finished" <$ work))
  let shared = windowPure "outer" (length inner)
  replicateM_ 2 $ do
    thread <- forkFinally (evaluate shared) (\result -> print result >> putMVar done ())
    takeMVar reached >> throwTo thread exception >> takeMVar done
    performGC >> putMVar gate ()
  print shared
  getMaskingState >>= print

-- Threads are killed wherever the scheduler has stopped them, which with -C0 and such small windows
-- is often within a window's own code. Each takes up the same value.
harried :: IO ()
harried = do
  done <- newEmptyMVar
  let attempt turn = do
        thread <- forkIO (evaluate tree >>= void . tryPutMVar done)
        replicateM_ (turn `mod` 30) yield >> killThread thread
        tryTakeMVar done >>= maybe (when (turn < 20000) (attempt (turn + 1))) print
  attempt 0

tree :: Int
tree = leaves (16 :: Int)
  where
    leaves n = windowPure "tree" (if n < 2 then 1 else leaves (n - 1) + leaves (n - 2))
{-# NOINLINE tree #-}

-- A value that has failed fails again without running again, whatever the exception's type.
failed :: IO ()
failed = forM_ [toException Overflow, toException ThreadKilled] $ \exception -> do
  value <- unsafeInterleaveIO (withWindow "failed" (putStrLn "once" >> throwIO exception))
  replicateM_ 2 (try (evaluate value) >>= \result -> print (result :: Either SomeException ()))

-- catchSTM catches only synchronous exceptions.
stm :: IO ()
stm = atomically (catchSTM (pure $! windowPure "stm" (throw Overflow)) recover) >>= putStrLn
  where
    recover exception = pure ("caught " ++ show (exception :: ArithException))

counter :: IO ()
counter = do
  before <- getAllocationCounter
  withWindow "counter" (cells 1000)
  after <- getAllocationCounter
  print ((before - after) `mod` 8, (before - after) `quot` 1000)

sigterm :: IO ()
sigterm = withWindow "sigterm" serve `finally` putStrLn "cleaned up"
  where
    serve = getProcessID >>= signalProcess sigTERM >> threadDelay 60000000
