<?xml version="1.0"?>
<ruleset name="memcounter">
    <file>../../src</file>
    <file>../../tests</file>
    <file>../../doc</file>
    <exclude-pattern>*/node_modules/*</exclude-pattern>
    <arg name="extensions" value="php"/>
    <rule ref="PSR12"/>
    <rule ref="Generic.PHP.Syntax"/>
    <rule ref="Generic.PHP.RequireStrictTypes"/>
</ruleset>
