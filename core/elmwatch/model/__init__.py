"""A trained model, and how it scores rows.

    raw inputs -> encoding -> hidden layer -> check node -> hierarchy -> verdict

A bundle holds all of it in one file. Arrays are float32 with one column of the table in each row
of the array, so that the same step is applied to many flows at once (see `lanes`).
"""
