"""The titles of the studies whose methods the tools implement."""

BEIJING = (
    "Incorporation of intra-city human mobility into urban growth simulation: "
    "A case study in Beijing"
)
HONG_KONG = (
    "Where Are Potential Areas for Transit-Oriented Development (TOD)—Exploring the Demands "
    "for Built Environment for TOD Planning"
)
JIMO = "Construction of Commuters' Multi-Mode Choice Model Based on Public Transport Operation Data"
JINAN = (
    "Understanding Travel Mode Choice Behavior: Influencing Factors Analysis and Prediction "
    "with Machine Learning Method"
)
NANJING = (
    "Spatial Heterogeneity in the Nonlinear Impact of Built Environment on Commuting Time of "
    "Active Users: A Gradient Boosting Regression Tree Approach"
)
