return StandIn.Platform.Run(args);
