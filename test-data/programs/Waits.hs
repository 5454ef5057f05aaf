-- Four windows, each named after what it waits for. Run it with -threaded on one capability.
import Control.Concurrent
import Control.Exception (evaluate)
import Control.Monad
import Debug.Trace (traceEventIO)
import Foreign hiding (void)
import Foreign.C.Types
import GHC.Clock (getMonotonicTimeNSec)
import GHC.Conc (atomically, newTVarIO, readTVar, retry, writeTVar)
import System.IO.Unsafe (unsafeInterleaveIO)

foreign import ccall unsafe "socketpair" socketPair :: CInt -> CInt -> CInt -> Ptr CInt -> IO CInt
foreign import ccall unsafe "write" writeBytes :: CInt -> Ptr Word8 -> CSize -> IO CLong

window :: String -> IO a -> IO ()
window name act = traceEventIO ("START:" ++ name) >> act >> traceEventIO ("END:" ++ name)

soon :: IO a -> IO ()
soon act = void (forkIO (threadDelay 60000 >> void act))

waitForSocket :: IO ()
waitForSocket = allocaArray 2 $ \ends -> do
  _ <- socketPair 1 1 0 ends -- AF_UNIX, SOCK_STREAM
  [near, far] <- peekArray 2 ends
  soon (with 0 (\byte -> writeBytes far byte 1))
  window "io" (threadWaitRead (fromIntegral near))

-- The other thread has begun to evaluate the value, and sleeps inside it.
waitForThunk :: IO ()
waitForThunk = do
  value <- unsafeInterleaveIO (threadDelay 60000 >> pure 'x')
  _ <- forkIO (void (evaluate value))
  threadDelay 1000
  window "blackhole" (evaluate value)

-- The other thread holds the capability without allocating, so no collection falls in the wait.
waitForCapability :: IO ()
waitForCapability = do
  end <- (+ 60000000) <$> getMonotonicTimeNSec
  let spin = getMonotonicTimeNSec >>= \now -> when (now < end) spin
  window "runnable" (forkIO spin >> yield)
  threadDelay 70000

main :: IO ()
main = replicateM_ 3 $ do
  flag <- newTVarIO False
  soon (atomically (writeTVar flag True))
  window "stm" (atomically (readTVar flag >>= \isSet -> unless isSet retry))
  waitForSocket
  waitForThunk
  waitForCapability
