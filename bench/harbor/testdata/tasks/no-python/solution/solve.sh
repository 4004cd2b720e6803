#!/bin/bash
dpkg-deb --build /app/tool /tmp/tool.deb && dpkg -i /tmp/tool.deb
