"""The one door through which every card enters the store."""
