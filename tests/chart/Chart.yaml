apiVersion: v2
name: shop
description: An ordinary chart, for the test that one installs
version: 1.0.0
