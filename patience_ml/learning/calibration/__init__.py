"""Private: what any model says about its own predictions: intervals, chances, reasons and warnings."""
