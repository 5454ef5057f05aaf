-- Work for the profiler. Each of north, south, east and west costs the same per step, so their
-- shares are planted by the numbers of steps. The arguments are a scenario and a number.
module Main (main) where

import Control.Concurrent
import Control.Exception (evaluate)
import Control.Monad
import Data.IORef
import Data.List as List (foldl', isPrefixOf, sort)
import Evstats (withWindow)
import Foreign hiding (void)
import Foreign.C
import System.Environment (getArgs)
import System.Posix.Process (forkProcess, getProcessStatus)
import System.Posix.Signals (Handler (Catch), installHandler)

foreign import ccall safe "memset" safeFill :: Ptr () -> CInt -> CSize -> IO (Ptr ())
foreign import ccall safe "poll" safePoll :: Ptr () -> CULong -> CInt -> IO CInt
foreign import ccall safe "usleep" safeSleep :: CUInt -> IO CInt
foreign import ccall unsafe "usleep" unsafeSleep :: CUInt -> IO CInt
foreign import ccall "wrapper" toCallback :: IO () -> IO (FunPtr (IO ()))
foreign import ccall safe "dynamic" callBack :: FunPtr (IO ()) -> IO ()

north, south, east, west :: Int -> Int
north steps = List.foldl' (\sofar step -> (sofar * 31 + 1) `rem` (1000003 + step)) 1 [1 .. steps]
south steps = List.foldl' (\sofar step -> (sofar * 31 + 2) `rem` (1000003 + step)) 1 [1 .. steps]
east steps = List.foldl' (\sofar step -> (sofar * 31 + 3) `rem` (1000003 + step)) 1 [1 .. steps]
west steps = List.foldl' (\sofar step -> (sofar * 31 + 4) `rem` (1000003 + step)) 1 [1 .. steps]
{-# NOINLINE north #-}
{-# NOINLINE south #-}
{-# NOINLINE east #-}
{-# NOINLINE west #-}

work :: (Int -> Int) -> Int -> IO ()
work function steps = void (evaluate (function steps))
{-# NOINLINE work #-}

-- left is 75% north and 25% south; right is 40% east and 60% west, until west is slowed.
planted :: Int -> Int -> IO ()
planted westSteps rounds = do
  done <- newEmptyMVar
  let repeatedly name body = forkIO $ do
        forM_ [1 .. rounds] $ \turn -> withWindow name (body (turn * 7919 `rem` 1000)) >> yield
        putMVar done ()
  _ <- repeatedly "left" $ \n -> work north (90 * (500 + n)) >> work south (30 * (500 + n))
  _ <- repeatedly "right" $ \n -> work east (48 * (500 + n)) >> work west (westSteps * (500 + n))
  replicateM_ 2 (takeMVar done)

-- Prints how many system calls failed.
systemCalls :: Int -> IO ()
systemCalls rounds = do
  results <- forM [1 .. rounds] $ \n -> withWindow "calls" $ do
    work north (5000 + n)
    sequence [safeSleep 1, unsafeSleep 1, safePoll nullPtr 0 0]
  print (length (filter (< 0) (concat results)))

-- Takes the higher real-time signals, and prints how many of them arrived.
signals :: Int -> IO ()
signals steps = do
  count <- newIORef (0 :: Int)
  withWindow "before" (work north steps)
  forM_ [64, 63 .. 50] $ \signal ->
    installHandler signal (Catch (atomicModifyIORef' count (\n -> (n + 1, ())))) Nothing
  withWindow "after" (work south steps)
  threadDelay 50000
  readIORef count >>= print

-- Prints how many timers and mappings are left.
shortThreads :: Int -> IO ()
shortThreads count = do
  forM_ [1 .. count] $ \n -> do
    done <- newEmptyMVar
    _ <- forkOS (withWindow "short" (work north (20000 + n)) >> putMVar done ())
    takeMVar done
  readFile "/proc/self/timers" >>= print . length . filter ("ID:" `isPrefixOf`) . lines
  readFile "/proc/self/maps" >>= print . length . lines

callbacks :: Int -> IO ()
callbacks steps = do
  callback <- toCallback (withWindow "callback" (work east steps))
  withWindow "caller" (work north steps >> callBack callback >> work south steps)

foreignCalls :: Int -> IO ()
foreignCalls rounds = allocaBytes 1000000 $ \bytes ->
  withWindow "foreign" (replicateM_ rounds (safeFill bytes 1 1000000))

forked :: Int -> IO ()
forked steps = withWindow "parent" $ do
  work north steps
  child <- forkProcess (withWindow "child" (work south steps))
  void (getProcessStatus True False child)

-- base has no symbols for the inside of sort.
sorting :: Int -> IO ()
sorting rounds = forM_ [1 .. rounds] $ \n ->
  withWindow "sort" (pure (sum (sort [k * 7919 `rem` 1009 | k <- [n .. n + 4000]])))

main :: IO ()
main = do
  [name, number] <- getArgs
  let scenarios =
        [ ("planted", planted 72),
          ("slowed", planted 216),
          ("calls", systemCalls),
          ("signals", signals),
          ("short", shortThreads),
          ("callback", callbacks),
          ("foreign", foreignCalls),
          ("sort", sorting),
          ("fork", forked)
        ]
  mapM_ ($ read number) (lookup name scenarios)
