-- Connections: warp serves three clients each over IPv4, IPv6 and a Unix socket.
{-# LANGUAGE OverloadedStrings #-}
import Control.Concurrent
import Control.Exception
import Control.Monad
import Debug.Trace
import Network.HTTP.Types
import Network.Socket
import Network.Socket.ByteString
import Network.Wai
import Network.Wai.Handler.Warp

app :: Application
app _ respond = do
  size <- bracket_ (traceEventIO "START:request") (traceEventIO "END:request") $
    evaluate (length (show [1 .. 2000 :: Int]))
  respond (responseLBS (if size > 0 then status200 else status500) [] "")

main :: IO ()
main = forM_ addresses $ \(family, address) -> do
  server <- socket family Stream defaultProtocol
  bind server address >> listen server 8
  bound <- getSocketName server
  _ <- forkIO (runSettingsSocket defaultSettings server app)
  replicateM_ 3 $ bracket (socket family Stream defaultProtocol) close $ \client -> do
    connect client bound
    sendAll client "GET / HTTP/1.1\r\nHost: x\r\n\r\n"
    void (recv client 4096)
  where
    addresses =
      [ (AF_INET, SockAddrInet 0 (tupleToHostAddress (127, 0, 0, 1)))
      , (AF_INET6, SockAddrInet6 0 0 (0, 0, 0, 1) 0)
      , (AF_UNIX, SockAddrUnix "connections.socket")
      ]
