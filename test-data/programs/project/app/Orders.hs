{-# LANGUAGE TemplateHaskell #-}

module Main (main) where

import Control.Monad (forM_, replicateM_, void)
import Control.Monad.Trans.Except (runExceptT)
import Evstats (withWindow)
import Foreign.C.Types (CInt (..))
import Shop

foreign import ccall unsafe "usleep" sleepScheduled :: CInt -> IO CInt

main :: IO ()
main = do
  replicateM_ $orderCount . forM_ [("10", 10), ("20", 20), ("30", 30), ("40", 40)] $
    \(size, items) -> runExceptT (order ("order of " ++ size) items) >>= print
  -- The scheduler takes an unsafe call for running. Only a true CPU clock knows better.
  withWindow "nap" (replicateM_ 40 (void (sleepScheduled 5000)))
