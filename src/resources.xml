<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/evstats">
    <file>instrument/Evstats.hs</file>
    <file>instrument/evstats_probe.c</file>
    <file>instrument/ghc-options.txt</file>
    <file>render/report.css</file>
    <file>render/report.js</file>
  </gresource>
</gresources>
