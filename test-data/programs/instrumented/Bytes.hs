{-# LANGUAGE MagicHash #-}
{-# LANGUAGE UnboxedTuples #-}

-- Windows whose allocation is known. The command line names the scenarios to run.
module Main (main) where

import Control.Concurrent
import Control.Exception
import Control.Monad
import Evstats (withWindow)
import GHC.Exts (traceMarker#)
import GHC.IO (IO (..))
import System.IO.Unsafe (unsafeInterleaveIO)
import System.Mem
import Work

type Window = String -> IO () -> IO ()

main :: IO ()
main =
  runScenario
    [ ("cells", moreCells withWindow),
      ("plain-cells", moreCells plainWindow),
      ("markers", moreCells markerWindow),
      ("nested", nested withWindow),
      ("plain-nested", nested plainWindow),
      ("inline", inlineArguments),
      ("names", mapM_ (`withWindow` cells 100) oddNames),
      ("exceptions", exceptions),
      ("semantics", semantics),
      ("stack", stack withWindow),
      ("plain-stack", stack plainWindow),
      ("set-counter", setCounter withWindow),
      ("plain-set-counter", setCounter plainWindow),
      ("budget", budget withWindow),
      ("lazy-name", lazyName),
      ("limit", limit)
    ]

-- Markers that allocate nothing. traceEventIO's pinned buffer takes 8 bytes of padding, or not.
markerWindow :: Window
markerWindow name action
  | name == "small" = mark "START:small"# >> action >> mark "END:small"#
  | otherwise = mark "START:large"# >> action >> mark "END:large"#
  where
    mark text = IO (\s -> (# traceMarker# text s, () #))
{-# NOINLINE markerWindow #-}

-- Grows the thread's stack first, so that no sample pays for that.
warm :: IO () -> IO ()
warm action = grow (200 :: Int)
  where
    grow 0 = action
    grow levels = grow (levels - 1) >> yield

-- "large" makes 30,000 more cells than "small".
moreCells :: Window -> IO ()
moreCells window = inThreads . replicate 3 . warm . replicateM_ 10 $ do
  window "small" (interrupted 2500)
  window "large" (interrupted 10000)
  where
    interrupted count = do
      cells count >> yield
      cells count >> performMinorGC
      cells count >> yield
      cells count

oddNames :: [String]
oddNames = ["größe λ 窓 𝄞", "lone \xd800", replicate 5000 'n', cycle "𝄞"]

-- Every outer window does the same work; only the windows within differ.
nested :: Window -> IO ()
nested outer = inThreads . replicate 2 . warm . replicateM_ 10 $ do
  _ <- evaluate (length longName)
  outer "out0" (twice work)
  outer "out1" (twice (withWindow "inner" work))
  outer "out2" (twice (withWindow "middle" inner))
  outer "out3" (twice (withWindow longName work))
  where
    work = cells 20000 >> yield
    {-# NOINLINE work #-}
    inner = withWindow "inner" work
    longName = replicate 3000 'λ'

twice :: IO () -> IO ()
twice action = action >> action
{-# NOINLINE twice #-}

-- The inner windows' actions are built on the spot, from values of the loop.
inlineArguments :: IO ()
inlineArguments = warm . forM_ [1 .. 10 :: Int] $ \turn -> do
  count <- evaluate (1000 + turn `quot` 100)
  withWindow "bare" (cells count >> cells count)
  withWindow "wrapped" $ do
    withWindow "first" (cells count)
    withWindow "zwölf" (cells count)

exceptions :: IO ()
exceptions = warm . replicateM_ 5 . forM_ [("small", 10000), ("large", 40000)] $ \(size, n) -> do
  thrown <- try (withWindow ("thrown " ++ size) (cells n >> throwIO Overflow))
  unless (thrown == (Left Overflow :: Either ArithException ())) (fail "exception lost")
  ready <- newEmptyMVar
  done <- newEmptyMVar
  let victim = withWindow ("killed " ++ size) (cells n >> putMVar ready () >> forever yield)
  thread <- forkFinally (warm victim) (const (putMVar done ()))
  takeMVar ready >> killThread thread >> takeMVar done

semantics :: IO ()
semantics = do
  forM_ [id, mask_, uninterruptibleMask_] $ \masking ->
    masking (withWindow "masking" getMaskingState) >>= print
  forced <- try (withWindow "forced" (pure (throw Overflow)))
  print (void forced :: Either ArithException ())
  withWindow "lazy" (pure [undefined :: ()]) >>= print . length

-- Prints the runtime's own figure for the second window less the first.
stack :: Window -> IO ()
stack window = warm $ do
  flatBytes <- measured "flat" 1
  deepBytes <- measured "deep" 100000
  print (deepBytes - flatBytes)
  where
    measured name levels = do
      before <- getAllocationCounter
      window name (deepen levels)
      (before -) <$> getAllocationCounter

setCounter :: Window -> IO ()
setCounter window = warm . replicateM_ 3 $ do
  window "left" (cells 1000 >> cells 1000)
  setAllocationCounter 0
  window "rset" (cells 1000 >> setAllocationCounter 1000000000 >> cells 1000)

-- Each request sets its own budget, so the counter ends near where it began.
budget :: Window -> IO ()
budget window = warm . forM_ [0 .. 9] $ \turn ->
  window "budget" $ do
    cells 1000
    withWindow "within" (setAllocationCounter 1000000000 >> cells (80000 + turn))

-- The inner window's name needs the costly value first.
lazyName :: IO ()
lazyName = warm . replicateM_ 5 $ do
  request <- unsafeInterleaveIO ("GET" <$ cells 250000)
  withWindow "request" (withWindow request (void (evaluate request)))

limit :: IO ()
limit = do
  setAllocationCounter 1000000
  enableAllocationLimit
  stopped <- try (withWindow "limit" (forever (cells 1000)))
  disableAllocationLimit
  either (\AllocationLimitExceeded -> pure ()) pure stopped
