-- | Windows for monad stacks and for lazy results, and the windows of "Evstats".
module Evstats.Monad
  ( withWindowM
  , withWindowNF
  , withWindow
  , windowPure
  , exitOnSigterm
  ) where

import Control.DeepSeq (NFData, force)
import Control.Exception (evaluate)
import Control.Monad.Catch (MonadMask, finally)
import Control.Monad.IO.Class (MonadIO, liftIO)
import Evstats (exitOnSigterm, markEnd, markStart, newMarkers, windowPure, withWindow)

-- | 'withWindow' for a stack of monads over 'IO'. The window closes however the action ends: with a
-- result, with an exception, or early, as by @throwError@.
--
-- > loadUser :: UserId -> ExceptT Problem (ReaderT Config IO) User
-- > loadUser key = withWindowM "load user" $ do
-- >   row <- query key
-- >   maybe (throwError NotFound) pure row
--
-- The sample's bytes include what the stack allocates to get from the action to the markers: a few
-- words in optimised code, and the same in each sample that ends in the same way.
withWindowM :: (MonadIO m, MonadMask m) => String -> m a -> m a
withWindowM name action = do
  markers <- liftIO (newMarkers name)
  -- Both markers are inside, to leave out what finally allocates. Its own END is for other exits.
  let finish result = liftIO (evaluate result <* markEnd markers)
  (liftIO (markStart markers) >> action >>= finish) `finally` liftIO (markEnd markers)
{-# INLINE withWindowM #-}

-- | 'withWindow' that evaluates the whole result, so that no work escapes the window in thunks. It
-- does so with logging off too.
--
-- > rows <- withWindowNF "parse" (map parseRow . lines <$> readFile path)
withWindowNF :: NFData a => String -> IO a -> IO a
withWindowNF name action = withWindow name (force <$> action)
{-# INLINE withWindowNF #-}
