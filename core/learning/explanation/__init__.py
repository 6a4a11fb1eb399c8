"""SHAP values, partial dependence and thresholds."""
