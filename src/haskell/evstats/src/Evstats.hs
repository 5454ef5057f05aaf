{-# LANGUAGE BangPatterns #-}
{-# LANGUAGE CPP #-}
{-# LANGUAGE MagicHash #-}
{-# LANGUAGE UnboxedTuples #-}
{-# LANGUAGE UnliftedFFITypes #-}
{-# OPTIONS_GHC -O2 #-}

-- | Marks /windows/: named pieces of a program, whose time and exact allocation the evstats tool
-- reads from the eventlog. Needs GHC 8.10 or later, and only @base@.
--
-- > main = exitOnSigterm $ do
-- >   text <- withWindow "read" (readFile' "input.txt")
-- >   print (windowPure "count" (length (words text)))
--
-- Run the program with @+RTS -l@, and then @evstats@ on the log. Without @-l@ a window costs a few
-- nanoseconds, and its name is not evaluated.
module Evstats
  ( -- * Windows
    withWindow
  , windowPure
    -- * Keeping the log whole
  , exitOnSigterm
    -- * Building other kinds of window
  , Markers
  , newMarkers
  , markStart
  , markEnd
  ) where

-- A window hides its own allocation by setting the thread's allocation counter back. Whatever runs
-- between reading the counter and 'rewind' may allocate. The rest must not, so it is written with
-- primops: base's functions allocate or not, depending on what GHC inlines.

import Control.Exception (AllocationLimitExceeded (..), Exception (..), SomeException)
import Data.Bits (unsafeShiftR, (.&.), (.|.))
import Data.Char (intToDigit, ord)
import Data.Word (Word8)
import Foreign.C.Types (CInt (..))
import Foreign.Ptr (castPtr, plusPtr)
import Foreign.Storable (peekElemOff, poke, pokeElemOff, sizeOf)
import GHC.Base (unpackCString#, unpackCStringUtf8#, unpackFoldrCString#)
import GHC.Exts
  ( ByteArray#, Int (..), Ptr (..), RealWorld, State#, ThreadId#, build, byteArrayContents#, catch#
  , getApStackVal#, getMaskingState#, getThreadAllocationCounter#, indexArray#, isTrue#
  , killThread#, maskAsyncExceptions#, myThreadId#, newAlignedPinnedByteArray#, noDuplicate#
  , raiseIO#, seq#, setThreadAllocationCounter#, sizeofArray#, touch#, traceEvent#
  , unmaskAsyncExceptions#, unpackClosure#, unsafeFreezeByteArray#, writeMutVar#, (-#)
  )
import GHC.IO (IO (..), unIO, unsafeDupableInterleaveIO, unsafePerformIO)
import GHC.IORef (IORef (..), newIORef, readIORef)
import GHC.Int (Int64 (..))
import GHC.STRef (STRef (..))

#if !defined(mingw32_HOST_OS) && !defined(wasm32_HOST_ARCH) && !defined(javascript_HOST_ARCH)
#define HAS_SIGNALS
import Control.Concurrent (mkWeakThreadId, myThreadId, throwTo)
import qualified Control.Exception as Exception
import Data.Dynamic (toDyn)
import qualified Foreign.Ptr as Ptr
import GHC.Conc.Signal (setHandler)
import System.Exit (ExitCode (..), exitWith)
import System.Mem.Weak (deRefWeak)
#endif

-- | Runs an action as one sample of the named window, and evaluates its result to weak head
-- normal form. An exception closes the window too.
--
-- > reply <- withWindow "request" (handle request)
withWindow :: String -> IO a -> IO a
withWindow name (IO action) = enter $ \thread atEntry ->
  let forced s0 = case action s0 of (# s1, result #) -> seq# result s1
   in window thread atEntry (nameOf name) (IO forced)
-- Inlined so that the caller builds both arguments after the counter is read.
{-# INLINE withWindow #-}

-- | Evaluates a value to weak head normal form as one sample of the named window, when and where
-- the program demands it. A value that is already evaluated gives an empty sample.
--
-- > total = windowPure "sum" (sum prices)
--
-- If an asynchronous exception interrupts the evaluation, the sample ends there. Resuming it
-- gives another.
windowPure :: String -> a -> a
windowPure name value = unsafePerformIO (withWindow name (IO (seq# value)))
{-# INLINE windowPure #-}

window :: ThreadId# -> Int64 -> Name -> IO a -> IO a
window thread !atEntry name action = do
  logging <- isLogging
  if not logging
    then action
    else masked thread atEntry $ \caller from -> withName caller from name $ \afterName text -> do
      markers <- encode text
      sample caller afterName markers =<< resumable action
{-# NOINLINE window #-}

-- | Runs the action between the markers. Only the action can be interrupted.
sample :: Caller -> Int64 -> Markers -> Resumable a -> IO a
sample caller !atEntry markers (Resumable (IO action) (IO remainder)) = IO $ \s0 ->
  case catch# opened failed s0 of
    (# s1, value #) -> case getThreadAllocationCounter# s1 of
      (# s2, atExit #) -> case close (I64# atExit) True markers s2 of s3 -> (# s3, value #)
  where
    opened s0 = as caller action (open atEntry markers s0)

    -- An exception goes on as it came: raising an asynchronous one would make every thunk around
    -- the window throw it for good.
    failed exception s0 = case getThreadAllocationCounter# s0 of
      (# s1, atExit #) -> case remainder s1 of
        (# s2, Nothing #) -> raiseIO# exception (closed s2)
        (# s2, Just !rest #) -> case myThreadId# (closed s2) of
          (# s3, self #) -> resume rest (killThread# self exception s3)
        where
          closed = close (I64# atExit) (keepsCounter exception) markers

    -- Of two threads that evaluate one thunk, the runtime stops one without telling its handlers.
    resume rest s0 = unIO (enter again) (noDuplicate# s0)
      where
        again thread atResumption =
          masked thread atResumption (\resumer from -> sample resumer from markers rest)
{-# NOINLINE sample #-}

-- | An action, and a way to get what an exception has left of it: nothing, if that was synchronous.
-- An exception's type does not tell.
data Resumable a = Resumable !(IO a) !(IO (Maybe (Resumable a)))

-- | Puts the action in a thunk, where an asynchronous exception saves its stack.
resumable :: IO a -> IO (Resumable a)
resumable (IO action) = do
  inside@(IORef (STRef flag)) <- newIORef False
  let from thunk = Resumable (IO (seq# thunk)) $ do
        wasInside <- readIORef inside
        fmap from <$> if wasInside then savedStack thunk else pure (Just thunk)
  thunk <- unsafeDupableInterleaveIO . IO $ \s0 -> case action (writeMutVar# flag True s0) of
    (# s1, result #) -> case writeMutVar# flag False s1 of s2 -> (# s2, result #)
  pure $! from thunk
{-# NOINLINE resumable #-}

-- | A thunk that was interrupted points to its saved stack, or after a collection is that stack.
savedStack :: a -> IO (Maybe a)
savedStack thunk = IO $ \s0 -> case unpackClosure# thunk of
  (# _, _, pointers #)
    | 1# <- sizeofArray# pointers
    , (# target #) <- indexArray# pointers 0#
    , isStack target -> (# s0, Just target #)
    | isStack thunk -> (# s0, Just thunk #)
    | otherwise -> (# s0, Nothing #)
  where
    isStack :: b -> Bool
    isStack closure = case getApStackVal# closure 0# of (# found, _ #) -> isTrue# found
{-# NOINLINE savedStack #-}

-- | The runtime resets the counter when it enforces an allocation limit.
keepsCounter :: SomeException -> Bool
keepsCounter exception = case fromException exception of
  Just AllocationLimitExceeded -> False
  Nothing -> True

-- Entering

type Action a = State# RealWorld -> (# State# RealWorld, a #)

-- | Reads the counter, before anything is allocated.
enter :: (ThreadId# -> Int64 -> IO a) -> IO a
enter use = IO $ \s0 -> case myThreadId# s0 of
  (# s1, thread #) -> case getThreadAllocationCounter# s1 of
    (# s2, atEntry #) -> unIO (use thread (I64# atEntry)) s2
{-# INLINE enter #-}

data Caller = Masked | Unmasked

-- | Masks exceptions, and passes on the counter's value to hide allocation from. That is what
-- 'enter' read, unless more than a few closures lie between: then the thread was interrupted, and
-- the counter may not even be this thread's.
masked :: ThreadId# -> Int64 -> (Caller -> Int64 -> IO a) -> IO a
masked thread !atEntry use = IO $ \s0 -> case getMaskingState# s0 of
  (# s1, 0# #) -> maskAsyncExceptions# (unIO (checked Unmasked)) s1
  (# s1, _ #) -> unIO (checked Masked) s1
  where
    checked caller = do
      now <- readCounter
      isSame <- (==) <$> threadNumber <*> (fromIntegral <$> getThreadId thread)
      use caller $! if isSame && now <= atEntry && atEntry - now < 512 then atEntry else now
{-# INLINE masked #-}

-- | Runs the program's own code in its own masking state.
as :: Caller -> Action a -> Action a
as Masked action s0 = action s0
as Unmasked action s0 = unmaskAsyncExceptions# action s0

-- Names

-- | Unpacking a literal is the window's own work. Evaluating any other name may do work that the
-- program shares, so it is charged to the windows around.
data Name = Literal String | Computed String

nameOf :: String -> Name
nameOf = Computed
{-# NOINLINE [0] nameOf #-}

{-# RULES
"nameOf/ascii" forall text. nameOf (unpackCString# text) = Literal (unpackCString# text)
"nameOf/utf8" forall text. nameOf (unpackCStringUtf8# text) = Literal (unpackCStringUtf8# text)
"nameOf/fused" forall text.
  nameOf (build (unpackFoldrCString# text)) = Literal (unpackCString# text)
  #-}

-- | The runtime drops a message of more than 65,535 bytes, and a character takes up to 4.
maxNameLength :: Int
maxNameLength = 16000

-- | Passes on the name, and the counter's value from which on allocation is still to be hidden.
withName :: Caller -> Int64 -> Name -> (Int64 -> String -> IO a) -> IO a
withName _ from (Literal text) use = use from text
withName caller from (Computed text) use = do
  afterName <- charged caller from (force maxNameLength text)
  use afterName text
  where
    force :: Int -> String -> IO ()
    force (I# most) = IO . go most
      where
        go 0# _ s0 = (# s0, () #)
        go left rest s0 = case seq# rest s0 of
          (# s1, [] #) -> (# s1, () #)
          (# s1, char : more #) -> case seq# char s1 of (# s2, _ #) -> go (left -# 1#) more s2
{-# INLINE withName #-}

-- | Runs an action whose allocation is not to be hidden, and returns the counter after it.
charged :: Caller -> Int64 -> IO () -> IO Int64
charged caller !from (IO action) = IO $ \s0 -> case as caller action (rewind from s0) of
  (# s1, _ #) -> unIO readCounter s1
{-# NOINLINE charged #-}

-- Markers

-- | The encoded markers of a window. They serve one sample at a time.
data Markers = Unlogged | Markers ByteArray#

-- | Prepares markers, for code that 'withWindow' cannot go around. Exact bytes need samples that
-- nest, and that end on the thread where they began.
--
-- > markers <- newMarkers "upload"
-- > bracket_ (markStart markers) (markEnd markers) upload
newMarkers :: String -> IO Markers
newMarkers name = enter (\thread atEntry -> markersFor thread atEntry (nameOf name))
{-# INLINE newMarkers #-}

markersFor :: ThreadId# -> Int64 -> Name -> IO Markers
markersFor thread !atEntry name = do
  logging <- isLogging
  if not logging
    then pure Unlogged
    else masked thread atEntry $ \caller from -> withName caller from name $ \afterName text -> do
      !markers <- encode text
      IO (\s0 -> case rewind afterName s0 of s1 -> (# s1, markers #))
{-# NOINLINE markersFor #-}

-- | Begins a sample.
markStart :: Markers -> IO ()
markStart Unlogged = pure ()
markStart markers = step (`open` markers)
{-# NOINLINE markStart #-}

-- | Ends the sample that 'markStart' began, unless it has been ended already.
markEnd :: Markers -> IO ()
markEnd Unlogged = pure ()
markEnd markers = step (\atExit -> close atExit True markers)
{-# NOINLINE markEnd #-}

step :: (Int64 -> State# RealWorld -> State# RealWorld) -> IO ()
step change = enter $ \thread atEntry ->
  masked thread atEntry (\_ from -> IO (\s0 -> case change from s0 of s1 -> (# s1, () #)))
{-# INLINE step #-}

-- The buffer holds three numbers about the open sample, the record of its bytes, and a marker.

counterSlot, skewSlot, threadSlot :: Int
counterSlot = 0
skewSlot = 1
threadSlot = 2

slotsIn :: ByteArray# -> Ptr Int64
slotsIn buffer = Ptr (byteArrayContents# buffer)

recordIn, startIn, endIn :: ByteArray# -> Ptr Word8
recordIn buffer = castPtr (slotsIn buffer) `plusPtr` 24
startIn buffer = recordIn buffer `plusPtr` 24
-- "END:" overwrites the end of "START:", so that the name is encoded once.
endIn buffer = startIn buffer `plusPtr` 2

encode :: String -> IO Markers
encode name = IO $ \s0 -> case newAlignedPinnedByteArray# size 8# s0 of
  (# s1, fresh #) -> case unsafeFreezeByteArray# fresh s1 of
    (# s2, buffer #) -> unIO (fill buffer) s2
  where
    fill buffer = do
      pokeElemOff (slotsIn buffer) threadSlot noThread
      putString (startIn buffer) "START:" >>= (`putString` shortName) >>= terminate
      pure (Markers buffer)
    shortName = if null (drop maxNameLength name) then name else take maxNameLength name
    -- A multiple of 16, which leaves the padding of the program's next pinned object as it was.
    !(I# size) = 48 + 16 * (length shortName `quot` 4 + 2)
-- Inlined, the result might be built after the counter is set back.
{-# NOINLINE encode #-}

-- | Writes START, and hides what was allocated since the counter had the given value.
open :: Int64 -> Markers -> State# RealWorld -> State# RealWorld
open !_ Unlogged s0 = s0
open from (Markers buffer) s0 = case unIO prepare s0 of
  (# s1, Change to (I64# tagged) (Ptr start) _ #) ->
    touch# buffer (traceEvent# start (setThreadAllocationCounter# tagged (rewind to s1)))
  where
    prepare = do
      let skew = skewOf from
      pokeElemOff (slotsIn buffer) counterSlot (from - skew)
      pokeElemOff (slotsIn buffer) skewSlot skew
      pokeElemOff (slotsIn buffer) threadSlot =<< threadNumber
      _ <- putString (startIn buffer) "START:"
      pure $! Change from (from - skew) (startIn buffer) Marker
{-# NOINLINE open #-}

-- | Writes the sample's bytes if they are known, and END. Sets the counter back to the given value.
close :: Int64 -> Bool -> Markers -> State# RealWorld -> State# RealWorld
close !_ _ Unlogged s0 = s0
close atExit hasFigure (Markers buffer) s0 = case unIO prepare s0 of
  (# s1, Change to (I64# untagged) (Ptr end) messages #) -> case recordIn buffer of
    Ptr record -> case setThreadAllocationCounter# untagged (rewind to s1) of
      s2 -> case messages of
        NoMessage -> s2
        Marker -> touch# buffer (traceEvent# end s2)
        RecordAndMarker -> touch# buffer (traceEvent# end (traceEvent# record s2))
  where
    prepare = do
      usedBytes <- subtract atExit <$> peekElemOff (slotsIn buffer) counterSlot
      skew <- peekElemOff (slotsIn buffer) skewSlot
      opener <- peekElemOff (slotsIn buffer) threadSlot
      isOwn <- (== opener) <$> threadNumber
      pokeElemOff (slotsIn buffer) threadSlot noThread
      let wasSet = skewOf atExit /= 0 || usedBytes < 0
          untagged = if isOwn && not wasSet then atExit + skew else atExit
          messages
            | opener == noThread = NoMessage
            | isOwn && hasFigure = RecordAndMarker
            | otherwise = Marker
      figure <- putString (recordIn buffer) "evs1a "
      terminate =<< if wasSet then putString figure "?" else putHex figure usedBytes
      _ <- putString (endIn buffer) "END:"
      pure $! Change atExit untagged (endIn buffer) messages
{-# NOINLINE close #-}

-- | All that 'open' or 'close' has computed: the counter's true value, its new value, the marker,
-- and what to log.
data Change = Change !Int64 !Int64 !(Ptr Word8) !Messages

data Messages = NoMessage | Marker | RecordAndMarker

-- The allocation counter

readCounter :: IO Int64
readCounter = IO $ \s0 -> case getThreadAllocationCounter# s0 of (# s1, n #) -> (# s1, I64# n #)

-- | Sets the counter back. The first value, "evstats!" in ASCII, tells the probe that it is not
-- the program that sets it.
rewind :: Int64 -> State# RealWorld -> State# RealWorld
rewind (I64# counter) s0 = case 0x6576737461747321 of
  I64# signal -> setThreadAllocationCounter# counter (setThreadAllocationCounter# signal s0)

-- | Allocation comes in whole words, so only setting the counter changes its lowest bits. While a
-- sample is open they are 5, which no round number has. This is how far they are above that.
skewOf :: Int64 -> Int64
skewOf counter = (counter - 5) .&. fromIntegral (sizeOf (0 :: Int) - 1)

-- The runtime

foreign import ccall unsafe "eventLogStatus" eventLogStatus :: IO CInt

isLogging :: IO Bool
isLogging = (== 2) <$> eventLogStatus
{-# INLINE isLogging #-}

-- Newer runtimes return 64 bits, of which this takes the lower half.
foreign import ccall unsafe "rts_getThreadId" getThreadId :: ThreadId# -> IO CInt

threadNumber :: IO Int64
threadNumber = IO $ \s0 -> case myThreadId# s0 of
  (# s1, self #) -> unIO (fromIntegral <$> getThreadId self) s1

noThread :: Int64
noThread = minBound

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

-- Signals

-- | Wraps @main@, so that SIGTERM ends the program as Ctrl-C does: cleanups run, and the runtime
-- writes out the log. By default SIGTERM kills it at once, and the log's last megabytes are lost.
--
-- > main = exitOnSigterm (run 8080 application)
--
-- The parent process still sees a death by SIGTERM. A second SIGTERM kills at once. On Windows
-- this does nothing.
exitOnSigterm :: IO a -> IO a
#ifdef HAS_SIGNALS
exitOnSigterm action = Exception.handle exit (Exception.bracket install restore (const action))
  where
    -- The runtime takes a negative status as a signal to die of, once it has shut down.
    exit Terminated = exitWith (ExitFailure (negate (fromIntegral sigterm)))
    install = do
      -- Weak, so that the runtime can still tell when the thread is deadlocked.
      thread <- mkWeakThreadId =<< myThreadId
      let terminateThread _ = deRefWeak thread >>= mapM_ (`throwTo` Terminated)
      handler <- setHandler sigterm (Just (terminateThread, toDyn ()))
      (,) handler <$> installSignal sigterm handleOnce Ptr.nullPtr
    restore (handler, mode) = installSignal sigterm mode Ptr.nullPtr >> setHandler sigterm handler
    sigterm = 15
    handleOnce = -5

data Terminated = Terminated deriving (Show)

instance Exception Terminated where
  toException = Exception.asyncExceptionToException
  fromException = Exception.asyncExceptionFromException

foreign import ccall unsafe "stg_sig_install" installSignal :: CInt -> CInt -> Ptr () -> IO CInt
#else
exitOnSigterm = id
#endif
