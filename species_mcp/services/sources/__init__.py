"""What outside sources know: checklists, and the IUCN, GBIF and WoRMS services."""
