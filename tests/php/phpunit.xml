<?xml version="1.0"?>
<phpunit bootstrap="bootstrap.php" cacheResult="false" failOnRisky="true" failOnWarning="true"
         failOnSkipped="true" convertDeprecationsToExceptions="true">
    <testsuite name="memcounter">
        <directory>.</directory>
    </testsuite>
    <php>
        <ini name="error_reporting" value="-1"/>
        <!-- Far from every zone that the tests report in, so that any use of it shows. -->
        <ini name="date.timezone" value="Pacific/Kiritimati"/>
    </php>
</phpunit>
