<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="pawl">
{%- for (suite, cases) in suites %}
  <testsuite name="pawl.{{ suite }}" tests="{{ cases.len() }}" failures="{{ self::count(cases, "failure") }}" errors="{{ self::count(cases, "error") }}" skipped="{{ self::count(cases, "skipped") }}">
  {%- for case in cases %}
    <testcase classname="pawl.{{ suite }}" name="{{ case.name }}">
    {%- if let Some(element) = case.element %}<{{ element }} message="{{ case.message }}"/>{% endif -%}
    </testcase>
  {%- endfor %}
  </testsuite>
{%- endfor %}
</testsuites>
