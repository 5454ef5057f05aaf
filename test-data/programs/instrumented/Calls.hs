{-# LANGUAGE InterruptibleFFI #-}
{-# LANGUAGE MagicHash #-}
{-# LANGUAGE UnboxedTuples #-}

-- Every way for a thread to leave Haskell, within plain markers. Page faults stand for work
-- because, unlike time, they can be counted beforehand. The command line names the scenarios.
module Main (main) where

import Control.Concurrent
import Control.Exception (evaluate)
import Control.Monad
import Foreign hiding (void)
import Foreign.C
import GHC.Exts (traceBinaryEvent#)
import GHC.IO (IO (..))
import System.Directory (listDirectory)
import System.Exit (ExitCode (..))
import System.Mem (performMajorGC, performMinorGC)
import System.Posix.Process
import System.Timeout (timeout)
import Work

foreign import ccall unsafe "mmap"
  mmap :: Ptr () -> CSize -> CInt -> CInt -> CInt -> CLong -> IO (Ptr ())
foreign import ccall unsafe "madvise" madvise :: Ptr () -> CSize -> CInt -> IO CInt
foreign import ccall unsafe "munmap" munmap :: Ptr () -> CSize -> IO CInt
foreign import ccall unsafe "getpagesize" pageBytes :: CInt
foreign import ccall unsafe "memset" unsafeFill :: Ptr () -> CInt -> CSize -> IO (Ptr ())
foreign import ccall safe "memset" safeFill :: Ptr () -> CInt -> CSize -> IO (Ptr ())
foreign import ccall safe "close" safeClose :: CInt -> IO CInt
foreign import ccall safe "usleep" safeSleep :: CUInt -> IO CInt
foreign import ccall unsafe "usleep" unsafeSleep :: CUInt -> IO CInt
foreign import ccall unsafe "sem_init" initSemaphore :: Ptr () -> CInt -> CUInt -> IO CInt
foreign import ccall unsafe "sem_post" postSemaphore :: Ptr () -> IO CInt
foreign import ccall safe "sem_wait" awaitSemaphore :: Ptr () -> IO CInt
foreign import ccall interruptible "sleep" interruptibleSleep :: CUInt -> IO CUInt
foreign import ccall "wrapper" toCallback :: IO () -> IO (FunPtr (IO ()))
foreign import ccall safe "dynamic" callBack :: FunPtr (IO ()) -> IO ()
foreign import ccall safe "endEventLogging" endLog :: IO ()
foreign import ccall safe "startEventLogging" startLog :: Ptr () -> IO CBool
foreign import ccall "&FileEventLogWriter" fileWriter :: Ptr ()

main :: IO ()
main =
  runScenario
    [ ("unsafe", replicateM_ 5 (plainWindow "unsafe" (touchPages unsafeFill))),
      ("safe", inThreads (replicate 3 (replicateM_ 5 (plainWindow "safe" (touchPages safeFill))))),
      ("sleep", plainWindow "sleep" (void (safeSleep 200000))),
      ("interruptible", plainWindow "interruptible" (void (timeout 20000 (interruptibleSleep 60)))),
      ("callback", callbacks),
      ("bound", boundThreads),
      ("collect", collect),
      ("errno", keepsErrno),
      ("binary", plainWindow "binary" (IO (\s -> (# traceBinaryEvent# "bytes"# 5# s, () #)))),
      ("fork", fork),
      ("restart", restart),
      ("crowded", crowded),
      ("storm", storm)
    ]

-- Causes 1,000 page faults.
touchPages :: (Ptr () -> CInt -> CSize -> IO (Ptr ())) -> IO ()
touchPages fill = do
  let bytes = 1000 * fromIntegral pageBytes
      (readWrite, privateAnonymous, noHugePages) = (3, 0x22, 15)
  pages <- mmap nullPtr bytes readWrite privateAnonymous (-1) 0
  _ <- madvise pages bytes noHugePages
  _ <- fill pages 1 bytes
  void (munmap pages bytes)

callbacks :: IO ()
callbacks = do
  callback <- toCallback (plainWindow "callback" (touchPages safeFill >> cells 100000))
  replicateM_ 5 (plainWindow "caller" (callBack callback))

-- Prints how many more descriptors are open after 50 OS threads have come and gone.
boundThreads :: IO ()
boundThreads = do
  before <- listDirectory "/proc/self/fd"
  replicateM_ 50 $ do
    done <- newEmptyMVar
    _ <- forkOS (plainWindow "bound" (touchPages safeFill) >> putMVar done ())
    takeMVar done
  after <- listDirectory "/proc/self/fd"
  print (length after - length before)

-- The collector copies 40 MB to fresh pages.
collect :: IO ()
collect = do
  count <- (1000000 +) <$> getNumCapabilities
  let live = [1 .. count]
  _ <- evaluate (sum live)
  plainWindow "collect" (performMinorGC >> performMajorGC)
  void (evaluate (length live))

keepsErrno :: IO ()
keepsErrno = inThreads . replicate 2 . plainWindow "errno" $ do
  _ <- safeClose (-1)
  plainWindow "errno kept" yield
  errno <- getErrno
  print (errno == eBADF)

fork :: IO ()
fork = plainWindow "parent" $ do
  child <- forkProcess (plainWindow "child" (touchPages safeFill))
  status <- getProcessStatus True False child
  unless (status == Just (Exited ExitSuccess)) (fail "the child failed")

-- The second log replaces the first.
restart :: IO ()
restart = do
  plainWindow "first log" (touchPages safeFill)
  endLog
  plainWindow "no log" (touchPages safeFill)
  _ <- startLog fileWriter
  plainWindow "second log" (touchPages safeFill)

-- On one capability, a short call returns to find another thread there, which stays for 500 ms.
crowded :: IO ()
crowded = allocaBytes 64 $ \semaphore -> do
  _ <- initSemaphore semaphore 0 0
  calling <- newEmptyMVar
  inThreads
    [ takeMVar calling >> postSemaphore semaphore >> void (unsafeSleep 500000),
      plainWindow "crowded" (putMVar calling () >> void (awaitSemaphore semaphore))
    ]

-- Fills the log's buffers several times, while threads change capability and OS thread.
storm :: IO ()
storm = inThreads . replicate 8 . replicateM_ 2500 . plainWindow "storm" $
  cells 100 >> safeClose (-1) >> yield
