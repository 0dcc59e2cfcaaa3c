"""HTTP routes. None of them runs a Streamlit script."""
