-- | The probe has no interface: depending on this package links it in.
--
-- > executable app
-- >   build-depends: base, evstats, evstats-probe
--
-- Under @+RTS -l@ it logs what each thread used at every marker, thread switch and safe foreign
-- call. @EVSTATS_COUNTERS=instructions,page-faults@ in the environment adds perf counters.
--
-- With @-Wunused-packages@, @import Evstats.Probe ()@ tells GHC that the package is used.
module Evstats.Probe () where
