<?xml version="1.0" encoding="UTF-8"?>
<!-- The jars that the Java beside this file needs. Maven only fetches them; ./build compiles. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>millrace</groupId>
  <artifactId>solr-test-tools</artifactId>
  <version>0</version>
  <packaging>pom</packaging>

  <dependencies>
    <!-- It brings the whole server, and ZooKeeper. -->
    <dependency>
      <groupId>org.apache.solr</groupId>
      <artifactId>solr-test-framework</artifactId>
      <version>9.10.0</version>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <version>3.8.1</version>
      </plugin>
    </plugins>
  </build>
</project>
