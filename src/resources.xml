<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/evstats">
    <file>render/page/report.css</file>
    <file>render/page/report.js</file>
  </gresource>
  <gresource prefix="/evstats/instrument">
    <file alias="Evstats.hs">haskell/evstats/src/Evstats.hs</file>
    <file alias="evstats-probe.cabal">haskell/evstats-probe/evstats-probe.cabal</file>
    <file alias="evstats_probe.c">haskell/evstats-probe/cbits/evstats_probe.c</file>
    <file alias="allocation.h">haskell/evstats-probe/cbits/allocation.h</file>
    <file alias="binaries.h">haskell/evstats-probe/cbits/binaries.h</file>
    <file alias="clock.h">haskell/evstats-probe/cbits/clock.h</file>
    <file alias="counters.h">haskell/evstats-probe/cbits/counters.h</file>
    <file alias="figure.h">haskell/evstats-probe/cbits/figure.h</file>
    <file alias="meter.h">haskell/evstats-probe/cbits/meter.h</file>
    <file alias="profile.h">haskell/evstats-probe/cbits/profile.h</file>
    <file alias="records.h">haskell/evstats-probe/cbits/records.h</file>
    <file alias="runtime.h">haskell/evstats-probe/cbits/runtime.h</file>
    <file alias="sampler.h">haskell/evstats-probe/cbits/sampler.h</file>
  </gresource>
</gresources>
