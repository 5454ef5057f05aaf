{-# LANGUAGE BangPatterns #-}
{-# LANGUAGE MagicHash #-}
{-# LANGUAGE UnboxedTuples #-}
{-# OPTIONS_GHC -O -fno-full-laziness #-}

-- Work of a known cost, and windows made of plain markers.
module Work (cells, deepen, inThreads, plainWindow, runScenario) where

import Control.Concurrent (forkIO, newEmptyMVar, putMVar, takeMVar)
import Control.Exception (finally)
import Control.Monad (forM)
import Data.Maybe (fromMaybe)
import Debug.Trace (traceEventIO)
import GHC.Exts (Int (..), Int#, isTrue#, (+#), (-#), (==#))
import GHC.IO (IO (..))
import System.Environment (getArgs)
import System.Exit (die)

-- Allocates 40 bytes a cell, 24 for the cell and 16 for its Int, and needs no stack.
cells :: Int -> IO ()
cells (I# count) = IO (\s -> case build count [] of !_ -> (# s, () #))
{-# NOINLINE cells #-}

build :: Int# -> [Int] -> [Int]
build left !done
  | isTrue# (left ==# 0#) = done
  | otherwise = build (left -# 1#) (I# left : done)
{-# NOINLINE build #-}

-- Needs a word of stack a level, so the runtime allocates stack chunks.
deepen :: Int -> IO ()
deepen (I# levels) = IO (\s -> case descend levels of !_ -> (# s, () #))
{-# NOINLINE deepen #-}

descend :: Int# -> Int#
descend 0# = 0#
descend left = descend (left -# 1#) +# 1#

plainWindow :: String -> IO a -> IO a
plainWindow name action = do
  traceEventIO ("START:" ++ name)
  action `finally` traceEventIO ("END:" ++ name)
{-# NOINLINE plainWindow #-}

-- Runs the actions at once, and waits for them all.
inThreads :: [IO ()] -> IO ()
inThreads actions = do
  waits <- forM actions $ \action -> do
    done <- newEmptyMVar
    _ <- forkIO (action `finally` putMVar done ())
    pure (takeMVar done)
  sequence_ waits

-- Runs the scenarios that the command line names.
runScenario :: [(String, IO ())] -> IO ()
runScenario scenarios = getArgs >>= mapM_ (\name -> fromMaybe (die name) (lookup name scenarios))
