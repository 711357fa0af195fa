<?xml version="1.0" encoding="UTF-8"?>
<feed xmlns="http://www.w3.org/2005/Atom" xmlns:geo="http://www.w3.org/2003/01/geo/wgs84_pos#">
  <entry><title>Frost warning</title><link href="https://example.org/1"/><geo:lat>55.7</geo:lat></entry>
  <entry><title><![CDATA[Rain & wind]]></title><link href="https://example.org/2"/><geo:lat>38.6</geo:lat></entry>
</feed>
