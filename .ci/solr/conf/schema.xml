<?xml version="1.0" encoding="UTF-8"?>
<schema name="events" version="1.6">
  <fieldType name="string" class="solr.StrField"/>
  <fieldType name="long" class="solr.LongPointField" docValues="true"/>
  <fieldType name="date" class="solr.DatePointField" docValues="true"/>
  <fieldType name="binary" class="solr.BinaryField"/>

  <field name="key" type="string" required="true"/>
  <field name="_version_" type="long"/>
  <field name="text" type="string"/>
  <field name="count" type="long"/>
  <field name="time" type="date"/>
  <field name="data" type="binary"/>
  <dynamicField name="*_ss" type="string" multiValued="true"/>
  <dynamicField name="extra_*" type="string"/>
  <uniqueKey>key</uniqueKey>
</schema>
