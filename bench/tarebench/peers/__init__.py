"""The runtimes and quantizers that Tare is compared with."""
