"""The inside of `SQLStorage`. Only this package imports SQLAlchemy."""
