-- | A window around each request of a WAI application.
module Evstats.Wai (windowPerRequest) where

import Control.Concurrent (myThreadId)
import Evstats (withWindow)
import GHC.Conc (labelThread)
import Network.Wai (Middleware, Request)

-- | Makes each request one sample of the window that the function names. The sample lasts until
-- the response has been sent, so it includes a streamed or lazy body.
--
-- > main = exitOnSigterm (run 8080 (windowPerRequest route application))
-- >
-- > route :: Request -> String
-- > route request = case pathInfo request of
-- >   ["users", _] -> "user"
-- >   ["search"] -> "search"
-- >   _ -> "other"
--
-- Give few names: one that holds an id makes a window for each id.
--
-- The thread gets the label @wai@, so that @evstats --by label@ shows all connections in one row.
windowPerRequest :: (Request -> String) -> Middleware
windowPerRequest name application request respond = do
  thread <- myThreadId
  labelThread thread "wai"
  withWindow (name request) (application request respond)
