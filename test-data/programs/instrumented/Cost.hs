-- What tests/bench/probe.py times. Takes a task and a count, and prints nanoseconds per turn.
module Main (main) where

import Control.Concurrent (yield)
import Control.Exception (evaluate)
import Control.Monad (forM_, replicateM_, void, when)
import Data.Bits (shiftR, xor)
import Data.List (foldl')
import Data.Word (Word64)
import Debug.Trace (traceEventIO)
import Evstats (withWindow)
import Foreign.C.Types (CInt (..))
import GHC.Clock (getMonotonicTimeNSec)
import System.Environment (getArgs)
import System.Exit (die)
import Work (plainWindow)

foreign import ccall safe "abs" safeCall :: CInt -> IO CInt

main :: IO ()
main = do
  [task, countText] <- getArgs
  count <- evaluate (read countText)
  startNs <- getMonotonicTimeNSec
  case task of
    "marker" -> replicateM_ count (traceEventIO "START:name")
    "spaced" -> replicateM_ count (spin 5000 >> traceEventIO "START:name")
    "window" -> replicateM_ count (withWindow "name" (pure ()))
    "switch" -> replicateM_ count yield
    "call" -> replicateM_ count (safeCall 1)
    "compute" -> forM_ [1 .. count] (plainWindow "compute" . void . evaluate . scramble)
    _ -> die ("no such task: " ++ task)
  endNs <- getMonotonicTimeNSec
  print (fromIntegral (endNs - startNs) / fromIntegral count :: Double)

spin :: Word64 -> IO ()
spin lengthNs = getMonotonicTimeNSec >>= waitUntil . (+ lengthNs)
  where
    waitUntil endNs = getMonotonicTimeNSec >>= \nowNs -> when (nowNs < endNs) (waitUntil endNs)

scramble :: Int -> Int
scramble seed = foldl' mix seed [1 .. 500000]
  where
    mix state step = (state `xor` state `shiftR` 7) * 31 + step
