{-# LANGUAGE BangPatterns #-}
{-# LANGUAGE TemplateHaskell #-}

module Shop (cells, order, orderCount) where

import Control.Exception (evaluate)
import Control.Monad (void, when)
import Control.Monad.IO.Class (liftIO)
import Control.Monad.Trans.Except (ExceptT, throwE)
import Evstats.Monad (withWindowM)
import Language.Haskell.TH (Exp, Q, integerL, litE)

-- Allocates 40 bytes a cell.
cells :: Int -> IO ()
cells count = void (evaluate (build count []))
{-# NOINLINE cells #-}

build :: Int -> [Int] -> [Int]
build 0 !done = done
build left !done = build (left - 1) (left : done)
{-# NOINLINE build #-}

order :: String -> Int -> ExceptT String IO ()
order name items = withWindowM name $ do
  liftIO (cells (items * $(litE (integerL 1000))))
  when (items > 20) (throwE "too many")
{-# NOINLINE order #-}

orderCount :: Q Exp
orderCount = [|30 :: Int|]
