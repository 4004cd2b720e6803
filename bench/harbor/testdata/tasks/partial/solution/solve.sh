#!/bin/bash
touch a b
