<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="crawlsight" tests="{{ cases.len() }}" failures="{{ self.count("failure") }}" errors="{{ self.count("error") }}">
  <testsuite name="{{ url }}" tests="{{ cases.len() }}" failures="{{ self.count("failure") }}" errors="{{ self.count("error") }}" skipped="{{ self.count("skipped") }}" time="0">
  {%- for case in cases %}
    <testcase classname="{{ case.class }}" name="{{ case.name }}" time="0">
    {%- match case.ending %}
    {%- when Some("skipped") %}
      <skipped message="{{ case.message }}"/>
      <system-out>{{ case.details }}</system-out>
    {%- when Some(ending) %}
      <{{ ending }} type="{{ case.kind }}" message="{{ case.message }}">{{ case.details }}</{{ ending }}>
    {%- when None %}
      <system-out>{{ case.details }}</system-out>
    {%- endmatch %}
    </testcase>
  {%- endfor %}
  </testsuite>
</testsuites>
