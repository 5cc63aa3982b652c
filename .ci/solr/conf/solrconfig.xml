<?xml version="1.0" encoding="UTF-8"?>
<!-- It never commits by itself, so only what the sink commits survives without the update log. -->
<config>
  <luceneMatchVersion>9.12</luceneMatchVersion>
  <directoryFactory name="DirectoryFactory" class="solr.NRTCachingDirectoryFactory"/>
  <schemaFactory class="ClassicIndexSchemaFactory"/>
  <updateHandler class="solr.DirectUpdateHandler2">
    <updateLog enable="${updateLog:true}"/>
  </updateHandler>
  <requestHandler name="/select" class="solr.SearchHandler"/>
</config>
