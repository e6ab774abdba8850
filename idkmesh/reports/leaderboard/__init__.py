"""The leaderboard of one cohort, in each of its forms."""
