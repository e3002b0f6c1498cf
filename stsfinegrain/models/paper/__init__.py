"""The Islam-Inkpen family: four models on one compiled matcher."""
