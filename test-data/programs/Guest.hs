-- Usage: guest ACTION... Does ten samples of "work", then each action in turn. It shows how
-- evstats treats the programs that it runs.
import Control.Concurrent (threadDelay)
import Control.Exception (evaluate, finally)
import Control.Monad
import Debug.Trace (traceEventIO)
import System.Environment (getArgs)
import System.Exit
import System.IO
import System.Posix.Signals
import System.Process (system)

act :: [String] -> IO ()
act ("args" : rest) = print rest
act ("echo" : rest) = getLine >>= putStrLn >> act rest
act ("shell" : command : rest) = system command >> act rest
act ["exit", status] = exitWith (ExitFailure (read status))
act ["die"] = raiseSignal sigKILL
act ("deaf" : rest) = installHandler sigINT Ignore Nothing >> act rest
-- It is slow to end, so that a second SIGINT would find it still there.
act ["wait"] = (putStrLn "waiting" >> forever (threadDelay 100000)) `finally` threadDelay 400000
act _ = pure ()

main :: IO ()
main = do
  hSetBuffering stdout LineBuffering
  forM_ [1 .. 10 :: Integer] $ \i -> do
    traceEventIO "START:work"
    _ <- evaluate (length (show (product [i .. 300])))
    traceEventIO "END:work"
  getArgs >>= act
