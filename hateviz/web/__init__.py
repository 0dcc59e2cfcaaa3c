"""Streamlit widgets, figures and HTTP routes. Never imports torch."""
