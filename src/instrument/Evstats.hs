{-# LANGUAGE BangPatterns #-}
{-# LANGUAGE MagicHash #-}
{-# LANGUAGE UnboxedTuples #-}
{-# OPTIONS_GHC -O2 #-}

-- | Windows with exact allocation, for evstats. Needs GHC 8.10 or later, and only @base@.
--
-- A window hides its own allocation by setting the thread's allocation counter back. Whatever
-- runs between reading the counter and 'rewind' may allocate. The rest must not, so it is
-- written with primops: base's functions allocate or not, depending on what GHC inlines.
module Evstats (withWindow) where

import Control.Exception (AllocationLimitExceeded (..), SomeException, fromException)
import Data.Bits (unsafeShiftR, (.&.), (.|.))
import Data.Char (intToDigit, ord)
import Data.Word (Word8)
import Foreign.C.Types (CInt (..))
import Foreign.Marshal.Alloc (allocaBytesAligned)
import Foreign.Ptr (plusPtr)
import Foreign.Storable (poke)
import GHC.Exts
  ( Ptr (..), RealWorld, State#, catch#, getMaskingState#, getThreadAllocationCounter#
  , maskAsyncExceptions#, raiseIO#, seq#, setThreadAllocationCounter#, traceEvent#
  , unmaskAsyncExceptions#
  )
import GHC.IO (IO (..))
import GHC.Int (Int64 (..))

-- | Runs an action as one sample of the named window, and evaluates its result to weak head
-- normal form. An exception closes the window too. Without @+RTS -l@ the name is not evaluated.
--
-- > reply <- withWindow "request" (handle request)
withWindow :: String -> IO a -> IO a
withWindow name (IO action) = IO $ \s0 -> case getThreadAllocationCounter# s0 of
  (# s1, atEntry #) ->
    let forced s2 = case action s2 of (# s3, result #) -> seq# result s3
     in case window (I64# atEntry) name (IO forced) of IO run -> run s1
-- Inlined so that the caller builds both arguments after the counter is read.
{-# INLINE withWindow #-}

foreign import ccall unsafe "eventLogStatus" eventLogStatus :: IO CInt

window :: Int64 -> String -> IO a -> IO a
window !atEntry name action = do
  status <- eventLogStatus
  if status /= eventLogRunning
    then action
    else allocaBytesAligned bufferBytes 8 $ \record -> do
      let marker = record `plusPtr` recordBytes
      afterPrefix <- putString marker "START:"
      putString afterPrefix shortName >>= terminate
      sample atEntry record marker action
  where
    eventLogRunning = 2
    -- The runtime drops a message of more than 65,535 bytes, and a character takes up to 4.
    shortName = if null (drop 16000 name) then name else take 16000 name
    recordBytes = 32
    -- A multiple of 16, which leaves the padding of the program's next pinned object as it was.
    bufferBytes = recordBytes + 16 * (length shortName `quot` 4 + 2)
{-# NOINLINE window #-}

type Action a = State# RealWorld -> (# State# RealWorld, a #)

-- | Runs the action between the two markers. Only the action can be interrupted.
sample :: Int64 -> Ptr Word8 -> Ptr Word8 -> IO a -> IO a
sample !atEntry record@(Ptr bytes) marker@(Ptr start) (IO action) = IO $ \s0 ->
  case getMaskingState# s0 of
    (# s1, 0# #) -> maskAsyncExceptions# (bracketed (unmaskAsyncExceptions# action)) s1
    (# s1, _ #) -> bracketed action s1
  where
    bracketed body s0 = case catch# (opened body) failed s0 of
      (# s1, result #) -> case getThreadAllocationCounter# s1 of
        (# s2, atExit #) -> case close (I64# atExit) True s2 of s3 -> (# s3, result #)

    failed exception s0 = case getThreadAllocationCounter# s0 of
      (# s1, atExit #) -> raiseIO# exception (close (I64# atExit) (keepsCounter exception) s1)

    opened :: Action b -> Action b
    opened body s0 = body (traceEvent# start (rewind atEntry s0))

    close atExit exact s0 = case prepareEnd record marker exact (atEntry - atExit) of
      IO prepare -> case prepare s0 of
        (# s1, Ptr end #) -> traceEvent# end (traceEvent# bytes (rewind atExit s1))

-- | The runtime resets the counter when it enforces an allocation limit.
keepsCounter :: SomeException -> Bool
keepsCounter exception = case fromException exception of
  Just AllocationLimitExceeded -> False
  Nothing -> True

-- | Sets the counter back. The first value, "evstats!" in ASCII, tells evstats_probe.c that it
-- is not the program that sets it.
rewind :: Int64 -> State# RealWorld -> State# RealWorld
rewind (I64# counter) s0 = case 0x6576737461747321 of
  I64# signal -> setThreadAllocationCounter# counter (setThreadAllocationCounter# signal s0)

-- | Writes the record of the sample's bytes. Turns the START marker into the END marker in
-- place, so that the name is encoded once, and returns where that begins.
prepareEnd :: Ptr Word8 -> Ptr Word8 -> Bool -> Int64 -> IO (Ptr Word8)
prepareEnd record marker exact usedBytes = do
  figure <- putString record "evs1a "
  terminate =<< if exact && usedBytes >= 0 then putHex figure usedBytes else putString figure "?"
  let !end = marker `plusPtr` 2
  end <$ putString end "END:"

-- Each writer returns the address after what it wrote.

putHex :: Ptr Word8 -> Int64 -> IO (Ptr Word8)
putHex to number
  | number < 16 = putDigit to
  | otherwise = putHex to (number `unsafeShiftR` 4) >>= putDigit
  where
    putDigit at = putByte at (ord (intToDigit (fromIntegral (number .&. 15))))

putString :: Ptr Word8 -> String -> IO (Ptr Word8)
putString !to [] = pure to
putString !to (char : rest) = putUtf8 to (ord char) >>= (`putString` rest)

putUtf8 :: Ptr Word8 -> Int -> IO (Ptr Word8)
putUtf8 to code
  | code < 0x80 = putByte to code
  | code < 0x800 = lead 0xc0 6 >>= trail 0
  | code >= 0xd800 && code < 0xe000 = putUtf8 to 0xfffd -- UTF-8 has no surrogates
  | code < 0x10000 = lead 0xe0 12 >>= trail 6 >>= trail 0
  | otherwise = lead 0xf0 18 >>= trail 12 >>= trail 6 >>= trail 0
  where
    lead tag bits = putByte to (tag .|. code `unsafeShiftR` bits)
    trail bits at = putByte at (0x80 .|. code `unsafeShiftR` bits .&. 0x3f)

putByte :: Ptr Word8 -> Int -> IO (Ptr Word8)
putByte to byte = poke to (fromIntegral byte) >> (pure $! to `plusPtr` 1)

terminate :: Ptr Word8 -> IO ()
terminate at = poke at 0
