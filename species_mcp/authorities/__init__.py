"""Checklist readers and the clients of IUCN, GBIF and WoRMS. They return what a source says, and store nothing."""
