"""Times Tare beside its peers. `bench/measure_speed` installs them and runs this."""
