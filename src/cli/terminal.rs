//! Colour, boards and other output for people.
