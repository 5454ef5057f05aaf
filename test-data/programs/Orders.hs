-- Usage: orders PERCENT. Four threads price orders, and contend to book them in one TVar.
-- Pricing does PERCENT percent of its usual work. It needs Evstats.hs.
{-# LANGUAGE BangPatterns #-}
import Control.Concurrent
import Control.Exception (evaluate)
import Control.Monad
import qualified Data.Map.Strict as Map
import Evstats (withWindow)
import GHC.Conc (atomically, newTVarIO, readTVar, writeTVar)
import System.Environment (getArgs)

{-# NOINLINE price #-}
price :: Int -> Int -> Int
price !x 0 = x
price !x k = price (x * 6364136223846793005 + k) (k - 1)

main :: IO ()
main = do
  [percent] <- map read <$> getArgs
  book <- newTVarIO Map.empty
  done <- newEmptyMVar
  forM_ [1 .. 4] $ \worker -> forkIO $ do
    forM_ [1 .. 400] $ \number -> withWindow "order" $ do
      cost <- evaluate (price number (400 * percent))
      withWindow "book" . atomically $
        readTVar book >>= \orders -> writeTVar book $! Map.insert (number * 4 + worker) cost orders
    putMVar done ()
  replicateM_ 4 (takeMVar done)
