-- A toy server: three workers take orders from a queue, parse them and update a shared stock.
-- Most orders are a few lines long. Every 60th is a bulk order.
--
--   evstats instrument .
--   ghc -O -threaded -eventlog -rtsopts Demo.hs -o demo
--   ./demo +RTS -N2 -l
module Main (main) where

import Control.Concurrent
import Control.Exception (evaluate)
import Control.Monad (forM, forM_, replicateM_, when)
import qualified Data.Map.Strict as Map
import Evstats (withWindow)
import GHC.Conc (labelThread)

type Stock = Map.Map String Int

order :: Int -> String
order number = unlines [item line ++ " " ++ show (1 + line `mod` 9) | line <- [1 .. size]]
  where
    size = if number `mod` 60 == 0 then 400 else 16 + number `mod` 9
    item line = "item-" ++ show ((number + 7 * line) `mod` 50)

parse :: String -> Stock
parse text = Map.fromListWith (+) [(item, read count) | [item, count] <- map words (lines text)]

serve :: MVar Stock -> String -> IO ()
serve stock text = withWindow "request" $ do
  items <- withWindow "parse" (evaluate (parse text))
  modifyMVar_ stock $ \old -> do
    when (Map.size items > 40) (threadDelay 2000) -- bulk orders are saved, with the lock held
    evaluate (Map.unionWith (+) old items)

main :: IO ()
main = do
  myThreadId >>= (`labelThread` "main")
  stock <- newMVar Map.empty
  queue <- newChan
  workers <- forM [1 .. 3 :: Int] $ \number -> do
    done <- newEmptyMVar
    worker <- forkFinally (replicateM_ 100 (readChan queue >>= serve stock)) (putMVar done)
    labelThread worker ("worker-" ++ show number)
    pure done
  forM_ [1 .. 300] $ \number -> do
    let text = order number
    _ <- evaluate (length text)
    writeChan queue text
    when (number `mod` 6 == 0) (threadDelay 1000)
  mapM_ takeMVar workers
  readMVar stock >>= print . sum
