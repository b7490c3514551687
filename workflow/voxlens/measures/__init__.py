"""An analysis that needs only its effect and its null: see `Measure`. All else is done for it here."""
