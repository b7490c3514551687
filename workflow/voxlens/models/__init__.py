"""Models of vision: from images, tables or labels to features and RDMs. They know no brains."""
